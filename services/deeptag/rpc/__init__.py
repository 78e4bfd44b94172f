"""gRPC between the gateway and the services: convert, call, convert."""
