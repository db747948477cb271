function work()
  local finish = os.clock() + 0.06
  while os.clock() < finish do
    for _ = 1, 100000 do end
  end
end

work()
