%% SPDX-License-Identifier: GPL-2.0
%% usage: erl -noshell -run known main SECONDS
%% No known function ends with a tail call of another.
-module(known).
-export([main/1]).

known_mix(X) -> ((X * 31) bxor (X bsr 3)) band 16#ffff.

known_numbers(0, Sum) -> Sum;
known_numbers(N, Sum) -> known_numbers(N - 1, Sum + known_mix(Sum + N)).

known_insert(Map, N) -> Map#{integer_to_list(N * 7919 rem 1009, 16) => N}.

known_compare(A, B) -> A >= B.

known_sort(Words) -> length(hd(lists:sort(fun known_compare/2, Words))).

known_words(0, _, Map) -> 1 + known_sort(maps:keys(Map));
known_words(N, Round, Map) -> known_words(N - 1, Round, known_insert(Map, Round + N)).

known_round(Round) -> known_numbers(2000, Round) + known_words(50, Round, #{}).

known_main(End, Sum) ->
    case erlang:monotonic_time(millisecond) < End of
        true -> known_main(End, Sum + known_round(Sum rem 1000));
        false -> Sum
    end.

main([Seconds]) ->
    End = erlang:monotonic_time(millisecond) + 1000 * list_to_integer(Seconds),
    erlang:display(known_main(End, 0)),
    halt().
