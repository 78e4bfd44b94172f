from deeptag.client.calls import Calls


class ConnectionCalls(Calls):
    pass
