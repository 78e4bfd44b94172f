from deeptag.client.calls import Calls


class ClassifierCalls(Calls):
    pass
