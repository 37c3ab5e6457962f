target_sources(rondo_algorithms PRIVATE
  kmeans/limits/edges.c kmeans/limits/limits.c kmeans/limits/paths.c kmeans/limits/ranking.c
  kmeans/limits/shortlists.c kmeans/limits/transport.c)
