target_sources(rondo_algorithms PRIVATE
  kmeans/search/batches.c kmeans/search/blend.c kmeans/search/swaps.c)
