//! System files and input tables, read into one description of models and connections.
