# How this corpus is made. `smd clips` takes every option that is left out from here.
smd: 0.2.0
pipeline: default
model: fdaf5c6c86663819
clips:
  labels: null
  min_duration: 1.0
  max_duration: 2.0
  max_pause: null
  pad: 0.1
  min_confidence: 0.0
  spans: null
  speakers: null
  track: null
  channel: null
  mono: false
  sample_rate: 4000
  loudness: null
  audio_format: flac
  layout: files
  measures:
  - snr
  keep: null
  manifests:
  - kaldi
