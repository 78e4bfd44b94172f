from alembic import context

from deeptag.storage.tables import schema

context.configure(
    connection=context.config.attributes["connection"], target_metadata=schema, render_as_batch=True
)
context.run_migrations()
