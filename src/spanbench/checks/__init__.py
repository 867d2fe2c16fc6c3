"""The checks of a model or of data. Each gives tables, and draws and writes no page."""
