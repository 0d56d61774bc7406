# The GitHub App's manifest. `mulligan setup` registers it, adding the name and the URLs.
description: Turns an issue into a reviewed pull request.
public: false

default_permissions:
  actions: read # the logs of failed CI jobs
  checks: write # the Mulligan check run
  contents: write # its own branches
  issues: write # comments, reactions and the needs-human label
  metadata: read # collaborators' permission levels
  pull_requests: write # its own pull requests, and reviews
  statuses: read # CI that reports through commit statuses

default_events:
  - check_run
  - check_suite
  - issue_comment
  - issues
  - pull_request
  - pull_request_review
  - status
