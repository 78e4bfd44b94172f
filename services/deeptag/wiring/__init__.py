"""From settings to the parts of one process: all the services in embedded mode, or one of them in a cluster."""
