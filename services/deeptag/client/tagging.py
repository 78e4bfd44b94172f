from deeptag.client.calls import Calls


class TaggingCalls(Calls):
    pass
