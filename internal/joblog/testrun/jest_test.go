package testrun

import "testing"

func TestJest(t *testing.T) {
	wantFollowed(t, `PASS src/a.test.ts
  ● Console
    console.log
      MARK
FAIL src/b.test.ts
  ● port › parses

    expect(received).toBe(expected)

    Expected: "MARK"
    Received: 0
    > 4 | expect(port).toBe("MARK")
      at Object.<anonymous> (src/b.test.ts:4:9)
Tests: 1 failed, MARK`, `port › parses: expect(received).toBe(expected) Expected: "MARK" Received: 0`, inPassed, isQuoted, isQuoted, outside)
}

func TestVitest(t *testing.T) {
	wantFollowed(t, `stdout | a.test.ts > waits
MARK
 ✓ a.test.ts (1 test) 3ms
⎯⎯⎯⎯ Failed Tests 1 ⎯⎯⎯⎯
 FAIL  b.test.ts > port > parses
AssertionError: expected 0 to be 8000
 ❯ b.test.ts:4:9
⎯⎯⎯⎯[1/1]⎯
MARK`, "b.test.ts > port > parses: AssertionError: expected 0 to be 8000", inPassed, outside)
}
