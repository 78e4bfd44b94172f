"""Long work: job records, the dispatcher that runs them, and the worker processes that they use."""
