//! An FMI 2.0 export kit, and the models written with it.
