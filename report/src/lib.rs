//! A co-simulation run as one self-contained HTML page.
