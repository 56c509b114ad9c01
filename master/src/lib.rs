//! A co-simulation master for FMI 2.0: in one process, across hosts over DDS, or in real time.
