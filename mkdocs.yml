# The manual as a site. scripts/docs builds it with Zensical, which reads this format.
site_name: Ticketplan
site_dir: build/site
use_directory_urls: false # so that the pages also open from a folder

theme:
  font: false # fetches nothing from elsewhere
  features: [navigation.tabs, navigation.sections, navigation.indexes, navigation.footer, content.code.copy]

extra_css: [site.css]

markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences

validation:
  links: {not_found: warn, anchors: warn}

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How-to guides:
      - Overview: how-to.md
      - Write a policy:
          - Start from a starter: starter.md
          - Settle requests: requests.md
          - Set manners and languages: conversations.md
          - Write facts, goals and rules: policies.md
          - Compute with times, money and lists: expressions.md
          - Read amounts and dates: values.md
          - Add actions: actions.md
          - Route tickets: routing.md
          - Wait and follow up: waiting.md
          - Set calendars and SLAs: calendars.md
          - Answer from articles: knowledge.md
          - Investigate with specialists: specialists.md
      - Check and improve it:
          - Test a policy: scenarios.md
          - Explain a decision: explaining.md
          - Evaluate the agent: evaluation.md
          - Teach the model: models.md
          - Use a language model: endpoints.md
      - Work with the agent:
          - Use the console: console.md
          - Approve and step in: people.md
          - Start and stop safely: controls.md
      - Connect other systems:
          - Connect a helpdesk: helpdesks.md
          - Set up each helpdesk: helpdesks-set-up.md
          - Connect your own helpdesk: helpdesks-generic.md
          - Import files: files.md
          - Send events: events.md
          - Call the HTTP API: api.md
          - Call other agents: calling-agents.md
          - Serve other agents: serving-agents.md
      - Run it:
          - Install and operate: operations.md
          - Deploy in containers: kubernetes.md
          - Control access: access.md
          - Monitor it: monitoring.md
          - Answer an alert: runbook.md
          - Keep the audit log: audit.md
  - Reference:
      - reference/index.md
      - Commands and flags: reference/commands.md
      - Using the command line: commands.md
      - Settings: reference/settings.md
      - Policy keys: reference/policy.md
      - HTTP routes: reference/routes.md
      - The Python API: python.md
  - Explanation:
      - Overview: explanation.md
      - How it works: architecture.md
      - The planner: planner.md
      - Embedded mode: embedded.md
      - Under faults: faults.md
      - Speed: speed.md
