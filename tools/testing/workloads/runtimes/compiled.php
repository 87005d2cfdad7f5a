<?php
// SPDX-License-Identifier: GPL-2.0
// usage: php compiled.php SECONDS
// Compiled loops, their calls of C, and a callback from C.
function mix(int $x): int
{
    return ($x * 31 ^ $x >> 3) & 0xffff;
}

function words(int $round): int
{
    $words = [];
    for ($i = 0; $i < 50; $i++)
        $words[] = dechex(($round + $i) * 7919 % 1009);
    usort($words, fn($a, $b) => strcmp($b, $a));
    return strlen($words[0]);
}

if (!opcache_get_status()['jit']['on'])
    throw new Exception('the JIT is off');
for ($sum = 0, $end = microtime(true) + $argv[1]; microtime(true) < $end;) {
    for ($i = 0; $i < 2000; $i++)
        $sum += mix($sum + $i);
    $sum += words($sum % 1000);
}
echo $sum, "\n";
