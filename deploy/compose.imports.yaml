# On top of compose.yaml: lets API callers import from the host's IMPORT_FOLDER, which they know as /masters.
x-reads-masters: &reads-masters
  environment:
    DEEPTAG_IMPORT_ROOTS: /masters
  volumes:
    - type: bind
      source: ${IMPORT_FOLDER:?set it to the absolute path of the folder to import from}
      target: /masters
      read_only: true
      bind: {create_host_path: false}

services:
  gateway: *reads-masters
  ingestion: *reads-masters
  search: *reads-masters
  classification: *reads-masters
