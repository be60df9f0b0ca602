package testrun

import "testing"

func TestGoParallelSubtests(t *testing.T) {
	wantFollowed(t, `=== RUN   TestA
=== RUN   TestA/up
=== PAUSE TestA/up
=== RUN   TestA/down
    a_test.go:8: MARK
=== NAME  TestA/up
    a_test.go:9: got 1,
        want 2
--- FAIL: TestA (0.01s)
    --- PASS: TestA/down (1.00s)
    --- FAIL: TestA/up (2.50s)
MARK`, "TestA/up (2.5s): got 1, want 2", inPassed, outside)
}

func TestGoTestifyComplaintOutranksLaterLogs(t *testing.T) {
	wantFollowed(t, "--- FAIL: TestB (3.00s)\n    b_test.go:4: \n        \tError Trace:\tb_test.go:4\n        \tError:      \tNot equal: \n"+
		"        \t            \texpected: MARK\n        \tTest:       \tTestB\n    b_test.go:2: cleaning up\n", "TestB (3s): Not equal: expected: MARK", isQuoted)
}

func TestGoPassInAnotherPackageIsAnotherTest(t *testing.T) {
	wantFollowed(t, "--- FAIL: TestC (0.00s)\nFAIL\tx/a\t0.1s\n--- PASS: TestC (0.00s)\n", "TestC (0s)")
}

func TestGoPackageThatDoesNotCompile(t *testing.T) {
	wantFollowed(t, "# x/a [x/a.test]\na/a.go:3:9: undefined: b\nok  \tx/c\t0.1s\nFAIL\tx/a [build failed]\n", "x/a: a/a.go:3:9: undefined: b")
}
