target_sources(rondo_algorithms PRIVATE
  kmeans/choosing/choose.c kmeans/choosing/scorer.c
  kmeans/choosing/silhouette.c)
