"""A stand-in for Wikimedia Commons, written from the documentation of the MediaWiki action API."""

import hashlib
from dataclasses import dataclass
from urllib.parse import quote

from tests.sites import Answer

# Far fewer than the real limits, so that every list is paged.
MEMBERS_A_PAGE = 3
INFOS_A_PAGE = 2


@dataclass
class File:
    data: bytes
    licence: str = "CC BY-SA 4.0"
    mime: str = "image/jpeg"


class Commons:
    def __init__(self, site, categories, files):
        """`categories` lists the titles in each; `files` is by name."""
        self.site, self.categories, self.files = site, categories, files
        self.api = site.serve("/w/api.php", self._guarded(self._query))
        site.serve("/upload/", self._guarded(lambda call: self.files[call.path.split("/")[2]].data))
        self.lagging = 0

    def _guarded(self, answer):
        return lambda call: answer(call) if "@" in call.headers.get("User-Agent", "") else Answer(status=403)

    def _query(self, call):
        query = call.query
        assert (query["action"], query["format"], query["formatversion"]) == ("query", "json", "2")
        if self.lagging and "maxlag" in query:
            self.lagging -= 1
            body = b'{"error": {"code": "maxlag", "info": "Waiting for db1: 7 seconds lagged."}}'
            return Answer(body, headers={"Retry-After": 5, "X-Database-Lag": 7})
        if "titles" in query:
            name = query["titles"].removeprefix("Category:")
            name = name[0].upper() + name[1:]
            known = {"categoryinfo": {"size": 1}} if name in self.categories else {"missing": True}
            return {
                "batchcomplete": True,
                "query": {"pages": [{"ns": 14, "title": f"Category:{name}", **known}]},
            }
        return self._files(query) if "generator" in query else self._subcategories(query)

    def _members(self, title, namespace, start):
        members = [
            name for name in self.categories[title.removeprefix("Category:")] if name.startswith(namespace)
        ]
        start = int(start.removeprefix("page|")) if start else 0
        end = start + MEMBERS_A_PAGE
        return members[start:end], f"page|{end}" if end < len(members) else None

    def _subcategories(self, query):
        titles, after = self._members(query["cmtitle"], "Category:", query.get("cmcontinue"))
        more = {"continue": {"cmcontinue": after, "continue": "-||"}} if after else {}
        return {
            "batchcomplete": True,
            **more,
            "query": {"categorymembers": [{"ns": 14, "title": title} for title in titles]},
        }

    def _files(self, query):
        """A batch of pages comes again, each time with the next few descriptions, until it is complete."""
        titles, after = self._members(query["gcmtitle"], "File:", query.get("gcmcontinue"))
        start = int(query.get("iicontinue", 0))
        described = titles[start : start + INFOS_A_PAGE]
        pages = [
            {"ns": 6, "title": title} | (self._info(title, query) if title in described else {})
            for title in titles
        ]
        answer = {"query": {"pages": pages}} if pages else {}
        if start + INFOS_A_PAGE < len(titles):
            same_batch = {key: query[key] for key in query.keys() & {"gcmcontinue"}}
            return answer | {
                "continue": {
                    "iicontinue": str(start + INFOS_A_PAGE),
                    "continue": "gcmcontinue||",
                    **same_batch,
                }
            }
        return (
            answer
            | {"batchcomplete": True}
            | ({"continue": {"gcmcontinue": after, "continue": "gcmcontinue||"}} if after else {})
        )

    def _info(self, title, query):
        name = title.removeprefix("File:")
        file = self.files[name]
        described = {
            "Artist": '<a href="//wiki.example/User:S">Somchai</a> &amp; Nok',
            "LicenseShortName": file.licence,
        }
        info = {
            "url": f"{self.site.url}/upload/{quote(name)}",
            "descriptionurl": f"{self.site.url}/wiki/{quote(title)}",
            "sha1": hashlib.sha1(file.data).hexdigest(),
            "mime": file.mime,
            "width": 4000,
            "height": 3000,
            "extmetadata": {key: {"value": value} for key, value in described.items()}
            if file.licence
            else [],
        }
        thumbnail = {"thumburl": f"{info['url']}/{query['iiurlwidth']}px"} if "iiurlwidth" in query else {}
        return {"imageinfo": [info | thumbnail]}
