-- SPDX-License-Identifier: GPL-2.0
-- usage: lazy SECONDS
-- Haskell has a stack of its own in rbp, and all its code runs in one native frame.
import Control.Monad (when)
import qualified Data.Map as Map
import GHC.Clock (getMonotonicTime)
import System.Environment (getArgs)

powers :: Int -> Integer
powers n = sum (Map.fromListWith (+) [(i * n `mod` 1009, toInteger i ^ 11) | i <- [1 .. 2000]])

main :: IO ()
main = do
  [seconds] <- getArgs
  end <- (+ read seconds) <$> getMonotonicTime
  let rounds n = powers n `seq` getMonotonicTime >>= \now -> when (now < end) (rounds (n + 1))
  rounds 1
