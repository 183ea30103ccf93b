"""The pipeline: source, prepare, approve, begin, execute, close, and the loop over rounds."""
