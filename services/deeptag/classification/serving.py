"""Classifying one picture, and explaining the answer."""

from contextlib import closing
from dataclasses import dataclass

from deeptag.classification import heat_maps
from deeptag.classification.crops import Crops, stored_vectors
from deeptag.classification.nearest import NearestExamples
from deeptag.classification.stored_heads import best_first, head_of, reader_of
from deeptag.core.arrays import Vectors
from deeptag.core.classification import Classified, ClassifyOptions, ClassifyQuery, unsure_because
from deeptag.core.classification_reports import Classifier
from deeptag.core.errors import naming
from deeptag.core.ingestion import Upload
from deeptag.jobs.stored_boxes import start_stored
from deeptag.storage import images
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import View
from deeptag.storage.crop_vectors import Crop


@dataclass(frozen=True)
class Serving:
    blobs: BlobStore
    crops: Crops
    nearest: NearestExamples

    def of_upload(
        self, view: View, classifier: Classifier, upload: Upload, options: ClassifyOptions
    ) -> Classified:
        network = self.crops.network(view, reader_of(classifier))
        file = self.crops.embedder.embed_upload(upload, [network], view.precision, options.box)
        return self._classified(view, classifier, file.vectors[classifier.model], file.preview, options, None)

    def of_stored(self, view: View, classifier: Classifier, query: ClassifyQuery) -> Classified:
        picture, reader = images.picture(view, query.image_id), reader_of(classifier)
        crop = Crop(picture.image_id, picture.version, query.box)
        vector, jpeg = stored_vectors(view, reader, [crop]).get(crop), b""
        if vector is None or query.heat_map:
            networks = [self.crops.network(view, reader)]
            pending = start_stored(
                self.crops.embedder, self.blobs, picture, query.box, networks, view.precision
            )
            with naming(picture.filename), closing(pending):
                file = pending.embedded()
            vector, jpeg = file.vectors[reader.model] if vector is None else vector, file.preview
        return self._classified(view, classifier, vector, jpeg, query, crop)

    def _classified(
        self,
        view: View,
        classifier: Classifier,
        vector: Vectors,
        jpeg: bytes,
        options: ClassifyOptions,
        itself: Crop | None,
    ) -> Classified:
        head = head_of(view, self.blobs, classifier)
        (probabilities,) = head.probabilities(vector[None])
        reason = unsure_because(bool(head.familiar(vector[None])[0]), float(probabilities.max()))
        answer = Classified(
            predictions=best_first(classifier, probabilities, options.k),
            unsure=bool(reason),
            unsure_because=reason,
        )
        if options.nearest:
            answer.nearest = self.nearest.to(view, classifier, vector, options.nearest, itself)
        if options.heat_map:
            network = self.crops.network(view, reader_of(classifier))
            covered = self.crops.embedder.embed_pixels(network, view.precision, heat_maps.covered(jpeg))
            logits, best = head.logits(covered), int(probabilities.argmax())
            answer.heat_map = heat_maps.drawn(jpeg, logits, best, classifier)
        return answer
