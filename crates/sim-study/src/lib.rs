//! Runs, replications and studies for the dwell simulation framework.
