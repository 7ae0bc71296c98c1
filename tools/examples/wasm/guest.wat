;; A guest that works a little, and asks its host for a sensor's reading at each turn.
(module
  (import "host" "sense" (func $sense (param i32) (result i32)))
  (import "host" "print" (func $print (param i32)))
  (memory 16)
  (func (export "run") (param $turns i32)
    (local $turn i32)
    (loop $next
      (i32.store (i32.const 0)
        (i32.add (i32.load (i32.const 0)) (call $sense (local.get $turn))))
      (local.set $turn (i32.add (local.get $turn) (i32.const 1)))
      (br_if $next (i32.lt_u (local.get $turn) (local.get $turns))))
    (call $print (i32.load (i32.const 0)))))
