/* Preloaded into libcosim, which then starts no worker thread and is several times faster on light
   FMUs. Neither an OSP file nor libcosimpy can ask for that. */
int get_nprocs(void) { return 1; }
