package testrun

import "testing"

func TestCargoTest(t *testing.T) {
	wantFollowed(t, `running 2 tests
test a::ok ... ok
test a::bad ... FAILED
failures:
---- a::bad stdout ----
MARK
thread 'a::bad' (77) panicked at src/a.rs:4:5:
no reply
stack backtrace:
   0: MARK
failures:
    a::bad
test result: FAILED. 1 passed; 1 failed
MARK`, "a::bad: no reply", inFailed, isQuoted, outside)
}

func TestNextestWithARetry(t *testing.T) {
	wantFollowed(t, `  TRY 1 FAIL [   2.000s] widget::e2e flaky
    MARK
  TRY 2 PASS [   1.000s] widget::e2e flaky
        FAIL [  60.250s] (2/2) widget::e2e bad
    thread 'bad' panicked at tests/e2e.rs:9:5:
    timed out
     Summary [  63.3s] 2 tests run: 1 passed (1 flaky), 1 failed
        FAIL [  60.250s] (2/2) widget::e2e bad`, "bad (60.25s): timed out", inPassed)
}
