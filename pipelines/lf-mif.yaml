description: Instantaneous frequency of the slow IMFs and an SVM (Kumar et al., 2022)
sample_rate: 8000
window: 5.0
hop: 2.5
features:
- lf_mif:
    recipe: spectral
classifier:
  svm:
    c: 10.0
    gamma: 0.3
smoother:
  viterbi:
    switch_cost: 0.25
