target_sources(catena_host PRIVATE kernel_job.cpp simulation_options.cpp)
