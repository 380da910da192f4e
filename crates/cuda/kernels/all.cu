// Every kernel. `scripts/ptx` compiles this into the PTX that the crate embeds.
//
// Blocks have 256 threads. Shuffles and votes name the whole warp, so no lane may leave a loop that
// holds one before the others do.

#include "warp.cuh"

#include "batch.cuh"
#include "graph.cuh"
#include "product.cuh"
#include "top.cuh"
#include "triples.cuh"
