paths:
  .github/workflows/{samebits,dashboard}.yml:
    ignore:
      # GitHub has had these two properties of the `job` context since April 2026. actionlint 1.7.12 does not list them.
      - 'property "workflow_(repository|sha)" is not defined in object type \{check_run_id:'
