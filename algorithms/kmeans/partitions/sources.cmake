target_sources(rondo_algorithms PRIVATE
  kmeans/partitions/driver.c kmeans/partitions/message.c kmeans/partitions/notes.c
  kmeans/partitions/task.c)
