description: 4 Hz modulation energy and MLER, with logistic regression
sample_rate: 8000
window: 2.0
hop: 0.5
features:
  - modulation: {rate: 4.0}
  - mler
classifier: logistic
