# What can stand before a message so that the line only quotes it. Each is tried on the text before the message.

- id: looked-for
  system: any test
  explanation: The message opens a string that a test wanted to find.
  pattern: '(?i)\b(?:want(?:ed)?|expected|contains?|match(?:es)?|equal|assert|grep(?: -\w+)*):? +["''`][^"''`]*$'
  matches: '"" does not contain "0/4 '
  misses: 'expected pod to be scheduled, got: "0/4 '
- id: commit-subject
  system: git
  explanation: The message is in a commit's subject.
  pattern: '^HEAD is now at |^[0-9a-f]{7,40} '
  unless: '^\d+ '
  matches: '3e7a91c retry when there are '
  misses: '4711471 gpu e2e ci PD 0:00 1 '
- id: source-line
  system: linters, files
  explanation: The message is in a comment, or in code that a tool points at.
  pattern: '^# |^\S+\.\w+:\d+:\d+: '
  matches: 'pkg/a.go:20:2: string `'
  misses: 'main.go:20: pod llm-0: 0/4 '
- id: passed-case
  system: any script
  explanation: A script says that a check went as it should.
  pattern: '^(?:(?:OK|PASS):|\[(?:OK|PASS)\]) '
  matches: 'OK: pod extra is Pending as expected (0/4 '
  misses: 'FAIL: pod extra is Pending (0/4 '
