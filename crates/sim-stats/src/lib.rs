//! Statistics from tracing spans for the dwell simulation framework.
