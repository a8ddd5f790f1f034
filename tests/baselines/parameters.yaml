# Small sizes for each chapter's baseline. After changing these or a chapter, run: make baselines
index: {n: 40, reps: 4, n_jobs: 1}
introduction: {n: 40, reps: 6, n_jobs: 1}
specified: {n: 40, reps: 6, n_jobs: 1}
misspecified: {n: 40, sizes: [30, 60], reps: 6, n_jobs: 1}
ensemble: {n: 40, members: [1, 4], reps: 4, n_jobs: 1}
experiments: {n: 50, sizes: [30, 60], reps: 4, n_jobs: 1}
conclusion: {n: 50, reps: 4, n_jobs: 1}
appendix: {n: 40, reps: 4, n_jobs: 1}
rerun: {sizes: [30, 60], reps: 4, n_jobs: 1}
