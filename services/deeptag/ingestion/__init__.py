"""The service that brings images in: uploads, folder imports, vector files and backfills."""
