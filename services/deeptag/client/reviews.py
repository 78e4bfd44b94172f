from deeptag.client.calls import Calls


class ReviewCalls(Calls):
    pass
