from deeptag.client.calls import Calls


class ExchangeCalls(Calls):
    pass
