//! Random streams, distributions and arrivals for the dwell simulation framework.
