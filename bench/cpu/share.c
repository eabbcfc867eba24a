// Shares one of peers.ispc's functions among threads.
typedef void Peer(int first, int end, int count, int task, void* o, void* a, void* b, void* c);

void share(Peer* peer, int threads, int tasks, const int* edges, void* o, void* a, void* b, void* c) {
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (int task = 0; task < tasks; ++task) peer(edges[task], edges[task + 1], edges[tasks], task, o, a, b, c);
}
