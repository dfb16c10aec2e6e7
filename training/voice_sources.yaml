# The audio that the voice network learns from. Every licence here allows commercial use.
#
#   like         the entry of sources.yaml that says where the files are, and credits them
#   speech       the files, in place of that entry's
#   speaker      files whose paths give the same groups are one speaker's
#   validation   speakers that match are never trained on
#   background   kinds of that entry's files that are played behind the speakers

librispeech:
  like: librispeech
  speech: ["audio_data/librispeech_*/**/*.flac"]
  speaker: 'librispeech_(\w+).*/(\d+)-\d+-\d+\.'
  validation: '^test|[05]7$'
speechocean:
  like: speechocean
  speech: ["WAVE/*/*.WAV"]
  speaker: 'SPEAKER(\d+)'
  validation: '^[1-9].*7$'
gcompris:
  like: gcompris
  speech: ["*/intro/*.ogg", "*/words/*.ogg", "*/geography/*.ogg"]
  speaker: '^(\w+)/(\w+)'
  validation: '^(hu|pt|sl|zh_CN|kn)-'
emodb:
  like: emodb
  speech: ["wav/*.wav"]
  speaker: 'wav/(\d\d)'
  validation: '1[3-6]'
asterisk:
  like: asterisk
  speech: ["**/sounds/*/vm-*.g722", "**/sounds/*/conf-*.g722"]
  speaker: '_([A-Z][a-z]+\w*)/'
  validation: Carlo
fillets:
  like: fillets
  speech: ["**/cs/*-[mv]-*.ogg", "**/nl/*-[mv]-*.ogg"]
  speaker: '/(cs|nl)/\w+-([mv])-'
  validation: nl
hedgewars:
  like: hedgewars
  licence: GFDL 1.3 (voices), GPL 2 (music)
  speech: ["**/voices/*/*.ogg"]
  speaker: 'voices/(?!Singer|Robot)(\w+)'
  background: [music]
tuxpaint:
  like: tuxpaint
  speech: ["**/animals/**/*_desc*.ogg"]
  speaker: '_(desc\w*)'
  background: [noise]
klettres:
  credit: KLettres, by the KDE community's speakers
  licence: GPL 2+
  debian: [klettres-data]
  speech: ["**/klettres/*/*/*.ogg"]
  speaker: 'klettres/(\w+)/'
ktuberling:
  credit: KTuberling, by the KDE community's speakers
  licence: GPL 2+
  debian: [ktuberling-data]
  speech: ["**/sounds/*/*.*"]
  speaker: 'sounds/([a-z]+)[^/]*/.*\.(?:ogg|wav|opus)'
hyperrogue:
  like: hyperrogue
  background: [music]
wesnoth:
  like: wesnoth
  background: [music]

# Only for voice_talk.py
ami:
  like: ami
  files: ["tests/data/*.wav", "tests/data/*.rttm"]
readers:  # the network has learnt from one sentence by most of these
  credit: Mini LibriSpeech, by Panayotov, Chen, Povey and Khudanpur, from LibriVox readers
  licence: CC BY 4.0
  github: zhangrui0712/Voice-Age
  commit: c13f844098b754edb9c60b8deb1aa586bc461d8a
  speech: ["LibriSpeech/train-clean-5/*/*/*.flac"]
  speaker: 'train-clean-5/(\d+)/'
  validation: .
stories:
  credit: Multi-CAST Persian, by Shirin Adibifar
  licence: CC BY 4.0
  github: Multi-CAST/mcpersian
  commit: 4e84800521deb3476f7da811b3ee398170b9c0d6
  speech: ["cldf/media/*_g2-*.mp3", "cldf/media/*_g1-m-*.mp3", "cldf/media/*_g1-f-1*.mp3"]
  speaker: 'persian_(.*)\.'
  validation: .
