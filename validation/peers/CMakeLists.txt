# Small libraries with part of NCCL's C API, for `tutti bench --against`.
tutti_library(peer_errors SOURCES peer_errors.cpp)

if(TUTTI_HAS_CUDA)
  add_library(bare_peer MODULE bare_peer.cu)
  target_link_libraries(bare_peer PRIVATE tutti_peer_errors tutti_cuda)
  set_target_properties(bare_peer PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY None CUDA_VISIBILITY_PRESET hidden)
endif()

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_library(mpi_peer MODULE mpi_peer.cpp)
  target_link_libraries(mpi_peer PRIVATE tutti_peer_errors MPI::MPI_C ${CMAKE_DL_LIBS})
  target_compile_definitions(mpi_peer PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
else()
  message(STATUS "No MPI, so no libmpi_peer.so to compare the host backend with. To get it: apt-get install libopenmpi-dev")
endif()
