target_sources(rondo_algorithms PRIVATE
  kmeans/applying/assign.c kmeans/applying/by_boxes.c kmeans/applying/label.c
  kmeans/applying/labeller.c kmeans/applying/learn.c kmeans/applying/transform.c)
