"""What one run looks at: the repository, its root modules, and the deployments of each."""
