description: default, with clips for speech recognition; 16 kHz mono, lenient
extends: default
clips:
  labels: [speech]
  min_duration: 2
  max_duration: 20
  max_pause: 2
  mono: true
  sample_rate: 16000
  measures: [snr, bandwidth, clipping, music]
  steps: [repeats]
  keep: snr >= 5 AND clipping < 0.05
