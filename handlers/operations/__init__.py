"""The pipeline: resolve, prepare, review, approve, begin, execute, close, and the loop over rounds."""
