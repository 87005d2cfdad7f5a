(* SPDX-License-Identifier: GPL-2.0 *)
(* usage: known SECONDS. No known function ends with a tail call. *)
let[@inline never] known_mix x = (x * 31) lxor (x asr 3)

let[@inline never] known_numbers round =
  let sum = ref round in
  for i = 1 to 1000 do sum := !sum + known_mix (!sum + i) done;
  !sum

let[@inline never] known_insert table n =
  Hashtbl.replace table (string_of_int (n * 7919 mod 1009)) n;
  n

let[@inline never] known_compare a b = - String.compare a b

let[@inline never] known_sort words =
  try raise (Failure (List.hd (List.sort known_compare words)))
  with Failure first -> String.length first

let[@inline never] known_words round =
  let table = Hashtbl.create 16 in
  for i = 1 to 50 do ignore (known_insert table (round + i)) done;
  1 + known_sort (List.of_seq (Hashtbl.to_seq_keys table))

let[@inline never] known_round round = known_numbers round + known_words round

let[@inline never] known_main seconds =
  let start = Unix.gettimeofday () and sum = ref 0 in
  while Unix.gettimeofday () -. start < seconds do
    sum := !sum + known_round (!sum land 0xfff)
  done;
  !sum

let () = Printf.printf "%d\n" (known_main (float_of_string Sys.argv.(1)))
