"""The built-in features."""

import smd_core as smd


@smd.hookimpl
def smd_features() -> dict[str, object]:
    from . import embedding, energy
    from .emd import baselines, modes, proposed

    extractors = [
        *(energy.lef, energy.mler, energy.med),
        *(proposed.lf_mif, proposed.lf_mia, proposed.htia_mfcc, proposed.htif_mfcc),
        *(baselines.mfcc, baselines.emdcc, baselines.imfcc, baselines.emd_mfcc, baselines.smfcc),
        *(baselines.esa_ifcc, baselines.ht_iacc, baselines.ht_ifcc),
        modes.imfs,
        embedding.embedding,
    ]
    return {extractor.__name__: extractor for extractor in extractors}
